# Codex's hook around each command and patch: hands the call to codiva, and passes on codiva's answer.
# Status 2 denies the call, whatever else the user's shell has printed.
trap 'exit 2' EXIT
set -e
PATH=/usr/bin:/bin:$PATH
call="$1/$$"
mkfifo "$call.bell"
exec 3<>"$call.bell"
cat >"$call.part"
mv "$call.part" "$call.json"
read -r verdict <&3
answer=$(cat "$call.answer")
rm -f "$call.bell" "$call.answer"
if [ "$verdict" = pass ]; then
  trap - EXIT
  printf %s "$answer"
else
  printf %s "$answer" >&2
fi
