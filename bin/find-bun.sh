# Sets $bun to the runtime that npm installed for the package in $root, or to nothing. It starts no process.
# npm may install the builds for both glibc and musl, and only one of them runs.
libc=
for loader in /lib/ld-musl-*; do [ -e "$loader" ] && libc=-musl; done
for loader in /lib64/ld-linux-* /lib/ld-linux-*; do [ -e "$loader" ] && [ ! -e /etc/alpine-release ] && libc=; done
for bun in "$root"/node_modules/@oven/bun-*64$libc/bin/bun "$root"/../@oven/bun-*64$libc/bin/bun ""; do
  [ -x "$bun" ] && break
done
