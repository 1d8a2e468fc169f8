# Makes ctest write a JUnit report.

rein_own='' rein_folder=. rein_previous=''
for rein_arg; do
	case $rein_arg in
	-N | --show-only* | --print-labels | --list-presets | --version | -h | --help*) exec ctest "$@" ;;
	-S | -SP | --script* | --build-and-test) exec ctest "$@" ;;
	esac
	case $rein_previous in
	--output-junit) rein_own=$rein_arg ;;
	--test-dir) rein_folder=$rein_arg ;;
	esac
	rein_previous=$rein_arg
done

unhook
case $(ctest --help) in
*--output-junit*) ;;
*) exec ctest "$@" ;; # it is older than 3.21
esac

for rein_arg; do
	shift
	[ "$rein_arg" = --stop-on-failure ] || set -- "$@" "$rein_arg"
done

begin_report
noting_status ctest "$@" --output-junit "$rein_report/junit.xml"
if [ -n "$rein_own" ]; then # the later option has won, and the project still wants its file
	(cd "$rein_folder" && mkdir -p "$(dirname "$rein_own")" && cp "$rein_report/junit.xml" "$rein_own")
fi
finish grep -Eqs '<testcase .*status="fail"|<skipped message="Unable to find executable' "$rein_report/junit.xml"
