#!/bin/sh
# A server of protocol 2024-11-05, as people write them by hand: it prints a banner,
# and has one tool, $1, which requires the string $2 (if given) and answers $3.
# With STRICT set it refuses other protocols, and with LOG it notes there what it is sent.
echo "starting up"
[ -z "$2" ] || schema=',"properties":{"'$2'":{"type":"string"}},"required":["'$2'"]'
reply() { printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$1"; }
while read -r line; do
	printf '%s\n' "$line" >>"${LOG:-/dev/null}"
	id=$(printf '%s' "$line" | sed -nE 's/.*"id":([0-9]+|"[^"]*").*/\1/p')
	case $STRICT$line in
	*'"method":"initialize"'*'"2024-11-05"'* | '{'*'"method":"initialize"'*)
		reply '"result":{"protocolVersion":"2024-11-05","capabilities":{"tools":{}},"serverInfo":{"name":"old","version":"1"}}' ;;
	*'"method":"tools/list"'*)
		reply '"result":{"tools":[{"name":"'"$1"'","inputSchema":{"type":"object"'"$schema"'}}]}' ;;
	*'"method":"tools/call"'*)
		reply '"result":{"content":[{"type":"text","text":"'"$3"'"}]}' ;;
	*) [ -z "$id" ] || reply '"error":{"code":-32601,"message":"not supported"}' ;;
	esac
done
