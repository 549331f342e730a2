# Sets $_codiva_bun to the runtime that npm installed for the package in $_codiva_root, or to nothing.
# The prefix keeps exported variables of the user from being overwritten.
# npm may install the builds for both glibc and musl, and only one of them runs.
_codiva_libc=
for _codiva_loader in /lib/ld-musl-*; do [ -e "$_codiva_loader" ] && _codiva_libc=-musl; done
for _codiva_loader in /lib64/ld-linux-* /lib/ld-linux-*; do [ -e "$_codiva_loader" ] && [ ! -e /etc/alpine-release ] && _codiva_libc=; done
for _codiva_bun in "$_codiva_root"/node_modules/@oven/bun-*64$_codiva_libc/bin/bun "$_codiva_root"/../@oven/bun-*64$_codiva_libc/bin/bun ""; do
  [ -x "$_codiva_bun" ] && break
done
