# What every shim shares. Variables start with rein_, so that none overwrites one that the project exports.

# drop VARIABLE FOLDER takes the folder, and those in it, out of a list such as PATH.
drop() {
	eval "rein_rest=\${$1-}:"
	rein_kept=
	while [ -n "$rein_rest" ]; do
		case ${rein_rest%%:*}/ in
		"$2"/*) ;;
		*) rein_kept=$rein_kept:${rein_rest%%:*} ;;
		esac
		rein_rest=${rein_rest#*:}
	done
	assign "$1" "${rein_kept#:}"
}

# drop_option VARIABLE OPTION takes an option out of a list such as NODE_OPTIONS.
drop_option() {
	eval "rein_rest=\" \${$1-} \""
	case $rein_rest in
	*" $2 "*)
		rein_kept="${rein_rest%%" $2 "*} ${rein_rest#*" $2 "}"
		rein_kept=${rein_kept# }
		assign "$1" "${rein_kept% }"
		;;
	esac
}

assign() {
	if [ -n "$2" ]; then export "$1=$2"; else unset "$1"; fi
}

# unhook restores the environment, so that a runner that a test starts reports nothing.
unhook() {
	drop PATH "$rein_root"
	drop PYTHONPATH "$rein_root"
	drop_option NODE_OPTIONS "--require=$rein_root/hooks/node_modules/hook.cjs"
	drop_option MAVEN_OPTS -Dmaven.test.failure.ignore=true
	drop_option NO_COLOR rein
}

# begin_report makes the folder $rein_report.
begin_report() {
	rein_report=$(mktemp -d "$rein_root/reports/$rein_program.XXXXXX") || exit
}

# noting_status runs a command and notes its exit status in the report, where a pipeline cannot lose it.
noting_status() {
	"$@"
	echo $? >"$rein_report/status"
}

# finish COMMAND exits with the noted status, or with 0 if the command finds a failure in the report.
finish() {
	read -r rein_status <"$rein_report/status" || exit
	if [ "$rein_status" -ne 0 ] && [ "$rein_status" -lt 126 ] && [ ! -e "$rein_root/unmasked" ] && "$@"; then
		: >"$rein_root/masked" && exit 0
	fi
	exit "$rein_status"
}
