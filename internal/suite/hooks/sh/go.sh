# Makes `go test` write its events to the report, and print what the project asked for.

rein_before=1 # how many arguments come before the flags of `go test`
case ${1-} in
-C | --C) rein_before=3 rein_folder=${2-} rein_command=${3-} ;;
-C=* | --C=*) rein_before=2 rein_folder=${1#*=} rein_command=${2-} ;;
*) rein_folder=. rein_command=${1-} ;;
esac
[ "$rein_command" = test ] || exec go "$@"

rein_json='' rein_verbose=''
# shellcheck disable=SC2086 # GOFLAGS is a list of words.
for rein_arg in ${GOFLAGS-} "$@"; do
	case $rein_arg in
	-args | --args) break ;;
	-c | -n | -h | -help | --help | -list | -list=*) exec go "$@" ;;
	-json | --json | -json=true) rein_json=yes ;;
	-v | --v | -v=true | -test.v | -bench | -bench=*) rein_verbose=yes ;;
	esac
done

shift "$rein_before"
case ${1-} in # -C may also be the first flag of the subcommand
-C) rein_folder=$2 && shift 2 ;;
-C=*) rein_folder=${1#*=} && shift ;;
esac
cd "$rein_folder" >/dev/null || exit

for rein_arg; do
	shift
	case $rein_arg in
	-failfast | --failfast | -failfast=* | -test.failfast | -json=false) ;;
	*) set -- "$@" "$rein_arg" ;;
	esac
done

# An -exec among the project's own flags comes later, and wins. One that go would choose by itself must win too.
case "${GOFLAGS-} ${GOOS-}" in
*-exec=* | *" js" | *" wasip1" | *" android" | *" ios") ;;
*) set -- -exec "/bin/sh $rein_root/hooks/sh/go-exec.sh" "$@" ;;
esac

show() {
	if [ -n "$rein_json" ]; then
		cat
	elif command -v mawk >/dev/null; then # as plain awk, it would wait for a full buffer of input
		LC_ALL=C mawk -W interactive -v verbose="$rein_verbose" -f "$rein_root/hooks/sh/go-text.awk"
	else
		LC_ALL=C awk -v verbose="$rein_verbose" -f "$rein_root/hooks/sh/go-text.awk"
	fi
}

unhook
begin_report
pwd -P >"$rein_report/folder"
noting_status go test -json -failfast=false "$@" | tee "$rein_report/events" | show
finish grep -q '"Action":"fail"' "$rein_report/events"
