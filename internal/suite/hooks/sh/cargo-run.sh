# cargo-run.sh REPORT BINARY ARGS runs a test binary for cargo, and cargo-run.sh REPORT --doc ARGS runs rustdoc.
# Each gets a numbered folder in the report.

rein_report=$1 rein_binary=$2
shift 2
read -r rein_rustdoc <"$rein_report/real-rustdoc"
if [ "$rein_rustdoc" = rustdoc ]; then unset RUSTDOC; else export RUSTDOC="$rein_rustdoc"; fi

begin() {
	rein_number=1
	while [ -d "$rein_report/$rein_number" ]; do rein_number=$((rein_number + 1)); done
	rein_folder=$rein_report/$rein_number
	mkdir "$rein_folder" || exit
	echo "$1" >"$rein_folder/kind"
	printf '%s\n' "$CARGO_PKG_NAME" >"$rein_folder/package"
	printf '%s\n' "$CARGO_MANIFEST_DIR" >"$rein_folder/manifest"
	printf '%s\n' "$rein_binary" >"$rein_folder/binary"
}

# The output goes to a file, since a pipe would wait for any server that a test has left running.
run() {
	"$@" >"$rein_folder/output" 2>&1
	echo $? >"$rein_folder/status"
}

run_doctests() {
	rein_previous=''
	for rein_arg; do # cargo names this script as the doctests' runner too
		shift
		case $rein_previous:$rein_arg in
		--test-runtool:* | --test-runtool-arg:* | *:--test-runtool | *:--test-runtool-arg) ;;
		*) set -- "$@" "$rein_arg" ;;
		esac
		rein_previous=$rein_arg
	done
	begin doc
	# rustdoc may open the log several times, which would empty a file.
	run "$rein_rustdoc" "$@" --test-args --logfile=/dev/fd/9 9>&1 | cat >"$rein_folder/log"
}

if [ "$rein_binary" = --doc ]; then
	case " $* " in
	*" --test "*) run_doctests "$@" ;;
	*) exec "$rein_rustdoc" "$@" ;;
	esac
elif grep -q RUST_TEST_SHUFFLE_SEED "$rein_binary"; then # only libtest reads this variable
	begin libtest
	"$rein_binary" --list "$@" >"$rein_folder/list" 2>/dev/null
	run "$rein_binary" --logfile "$rein_folder/log" "$@"
else
	begin program
	run "$rein_binary" "$@"
fi

grep -av -e '--logfile. is deprecated' "$rein_folder/output"
read -r rein_status <"$rein_folder/status"
exit "$rein_status"
