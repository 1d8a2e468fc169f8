# Runs a Go test binary, and fails it if it did not reach the end of m.Run. A profile is the
# proof: the testing package writes it last, and printing cannot imitate it.

rein_binary=$1
shift
case " $* " in
*" -test.memprofile"*) exec "$rein_binary" "$@" ;;
esac

rein_proof=$rein_binary.$$.mem
"$rein_binary" "-test.memprofile=$rein_proof" "$@"
rein_status=$?
[ -s "$rein_proof" ] && exit "$rein_status"

printf '\nrein: the test binary stopped early, with exit status %d\n' "$rein_status"
exit $((rein_status == 0 ? 1 : rein_status))
