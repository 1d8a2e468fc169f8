# Puts the hook back where a script has set NODE_OPTIONS.

rein_option=--require=$rein_root/hooks/node_modules/hook.cjs
drop_option NODE_OPTIONS "$rein_option"
export NODE_OPTIONS="$rein_option${NODE_OPTIONS:+ $NODE_OPTIONS}"
exec node "$@"
