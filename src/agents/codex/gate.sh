# Codex's hook around each command and patch: hands the call to codiva, and prints codiva's answer.
set -e
call="$1/$$"
mkfifo "$call.bell"
exec 3<>"$call.bell"
cat >"$call.part"
mv "$call.part" "$call.json"
read -r _ <&3
cat "$call.answer"
rm -f "$call.bell" "$call.answer"
