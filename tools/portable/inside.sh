#!/bin/sh
# The checks of tools/check-portable. It runs as root inside the system under test, which has a
# network of its own. /peers is another root, with the TLS and DNS servers that play the outside.
set -eu
export HOME=/tmp PATH=/check:/bin:/usr/bin
cd /tmp
trap 'tail -n 20 ./*.log' EXIT

# await COMMAND...: for up to a minute.
await() {
  tries=0
  until "$@" >await.log 2>&1; do
    [ $((tries += 1)) -lt 600 ] || { echo "Gave up waiting for: $*" && exit 1; }
    sleep 0.1
  done
}

# ask ID METHOD PARAMS: prints the answer.
ask() {
  echo "{\"jsonrpc\":\"2.0\",\"id\":$1,\"method\":\"$2\",\"params\":$3}" >&3
  await grep "\"id\":$1," answers.log
  cat await.log
}
pid_of_worker() { ask "$1" tools/call '{"name":"get_pid"}' | grep -o 'pid [0-9][0-9]*'; }

understudy --version --verbose
mkfifo requests
understudy --name plain -- /check/server.sh <requests >answers.log 2>session.log &
session=$!
exec 3>requests
ask 1 initialize '{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"sh","version":"1"}}' >/dev/null
echo '{"jsonrpc":"2.0","method":"notifications/initialized"}' >&3
first=$(pid_of_worker 2)
ask 3 tools/call '{"name":"send_crash"}' | grep -q worker_lost
second=$(pid_of_worker 4)
[ "$second" != "$first" ]
echo "ok: a crash"

understudy rollover plain
third=$(pid_of_worker 5)
[ "$third" != "$second" ]
[ "$(grep -c 'started with pid' session.log)" = 4 ]
[ "$(wc -l <starts)" = 3 ]
echo "ok: a rollover, whose trial could not write"

understudy ps | grep '^plain .*serving'
exec 3>&-
wait $session
echo "ok: ps"

busybox unshare -pf --mount-proc \
  understudy serve --no-auth --allow-host listed.test --allow-host resolved.test -- /check/server.sh 2>serve.log &
serve=$!
await understudy check --url http://localhost:8080/mcp
busybox chroot /peers /usr/bin/socat OPENSSL-LISTEN:8443,fork,bind=127.0.0.1,verify=0,cert=/server.pem \
  TCP:127.0.0.1:8080 2>tls.log &
busybox chroot /peers /usr/sbin/dnsmasq --no-daemon --user=root --group=root --no-resolv --no-hosts --listen-address=127.0.0.1 \
  --bind-interfaces --local=/test/ --host-record=resolved.test,127.0.0.1 2>dns.log &
await understudy check --url https://listed.test:8443/mcp
await understudy check --url https://resolved.test:8443/mcp
understudy check --url https://127.0.0.1:8443/mcp 2>&1 | grep -q certificate
echo "ok: HTTPS, by /etc/hosts and by DNS"

init=$(grep -l "^PPid:.$serve$" /proc/[0-9]*/status | cut -d/ -f3)
grep -q '^NSpid:.*[[:space:]]1$' "/proc/$init/status"
kill "$init"
wait $serve
echo "ok: serve as pid 1"

for trace in /check/*.trace; do understudy trace replay "$trace" >replay.log; done
echo "ok: traces from x86-64"
trap - EXIT
echo "All checks passed."
