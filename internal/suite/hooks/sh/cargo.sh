# Makes `cargo test` start each test binary, and rustdoc, through cargo-run.sh.

rein_command='' rein_previous=''
for rein_arg; do
	case $rein_previous:$rein_arg in
	*:--) break ;;
	*:--no-run | *:-h | *:--help) exec cargo "$@" ;;
	--config:* | --color:* | -Z:* | -C:* | *:[+-]*) ;;
	*) rein_command=${rein_command:-$rein_arg} ;;
	esac
	rein_previous=$rein_arg
done
case $rein_command in
test | t) ;;
*) exec cargo "$@" ;;
esac

has_runner() {
	env | grep -q '^CARGO_TARGET_.*_RUNNER=' && return
	rein_folder=$PWD/.
	while [ -n "$rein_folder" ]; do
		rein_folder=${rein_folder%/*}
		sets_runner "$rein_folder/.cargo" && return
	done
	sets_runner "${CARGO_HOME:-$HOME/.cargo}"
}

sets_runner() {
	grep -Eqs '^[^#]*runner *=' "$1/config.toml" "$1/config"
}

unhook
has_runner && exec cargo "$@"
case " $* " in
*" --list "* | *" --logfile"* | *.runner*) exec cargo "$@" ;;
esac

begin_report
rein_run="/bin/sh $rein_root/hooks/sh/cargo-run.sh $rein_report"
printf '%s\n' "${RUSTDOC:-rustdoc}" >"$rein_report/real-rustdoc"
printf '#!/bin/sh\nexec %s --doc "$@"\n' "$rein_run" >"$rein_report/rustdoc"
chmod +x "$rein_report/rustdoc"
export RUSTDOC="$rein_report/rustdoc"

rein_pending=$rein_command
for rein_arg; do
	shift
	[ "$rein_arg" = --no-fail-fast ] || set -- "$@" "$rein_arg"
	if [ -n "$rein_pending" ] && [ "$rein_arg" = "$rein_pending" ]; then
		set -- "$@" --no-fail-fast --config "target.'cfg(all())'.runner='$rein_run'"
		rein_pending=''
	fi
done

has_failure() {
	grep -qsv '^0$' "$rein_report"/*/status || grep -q '^error: could not compile `' "$rein_report/stderr"
}

{ noting_status cargo "$@" 2>&1 >&3 3>&- | tee "$rein_report/stderr" >&2; } 3>&1
if [ ! -d "$rein_report/1" ] && ! has_failure; then # no test binary came this way, so only the exit status speaks
	read -r rein_status <"$rein_report/status"
	rm -r "$rein_report"
	exit "$rein_status"
fi
finish has_failure
