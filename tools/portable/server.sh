#!/bin/sh
# An MCP server that needs only a shell. Its tool "get_pid" tells copies apart, and "send_crash"
# ends it. Each copy that may write notes its start in the file `starts`.
(echo $$ >>starts) 2>/dev/null

answer() { echo "{\"jsonrpc\":\"2.0\",\"id\":$id,$1}"; }
while read -r line; do
  id=$(echo "$line" | sed -n 's/.*"id":\("[^"]*"\|[0-9]*\).*/\1/p')
  [ -n "$id" ] || continue
  case $line in
    *'"initialize"'*)
      answer '"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"sh","version":"1"}}'
      ;;
    *'"tools/list"'*)
      answer '"result":{"tools":[{"name":"get_pid","inputSchema":{"type":"object"}},{"name":"send_crash","inputSchema":{"type":"object"}}]}'
      ;;
    *'"send_crash"'*) exit 3 ;;
    *'"get_pid"'*) answer "\"result\":{\"content\":[{\"type\":\"text\",\"text\":\"pid $$\"}]}" ;;
    *) answer '"error":{"code":-32601,"message":"Method not found"}' ;;
  esac
done
