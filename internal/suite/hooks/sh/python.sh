# Puts the hook back where a script has set PYTHONPATH.

drop PYTHONPATH "$rein_root"
export PYTHONPATH="$rein_root/hooks/python${PYTHONPATH:+:$PYTHONPATH}"
exec "$rein_program" "$@"
