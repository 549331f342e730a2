import { spawn } from "node:child_process";
import { mkdirSync } from "node:fs";
import { createServer, type Socket } from "node:net";
import { userInfo } from "node:os";
import { dirname, join } from "node:path";
import type { World } from "../support/world.ts";

/**
 * A real sshd that logs in to `remote`'s home, reached on loopback through a relay that can cut or freeze the line.
 * Each connection gets its own sshd in inetd mode, so the relay holds the only port.
 */
export async function startSshd(remote: World) {
  const file = (name: string) => join(remote.root, "ssh", name);
  const environment = { ...remote.env, PATH: `${dirname(remote.bin)}:${remote.env.PATH}` };
  remote.write(
    file("config"),
    [
      `HostKey ${file("host")}`,
      `AuthorizedKeysFile ${file("user.pub")}`,
      "StrictModes no",
      "UsePAM no",
      "PermitUserRC no",
      "AuthenticationMethods publickey",
      `SetEnv ${Object.entries(environment)
        .map(([name, value]) => JSON.stringify(`${name}=${value}`))
        .join(" ")}`,
    ].join("\n"),
  );
  for (const key of ["host", "user"])
    await remote.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", file(key)]);
  // As root, sshd insists on the empty folder that its service would have made.
  if (process.getuid?.() === 0 && process.platform === "linux") mkdirSync("/run/sshd", { recursive: true });

  const sockets = new Set<Socket>();
  let isCut = false;
  const relay = createServer((socket) => {
    socket.on("error", () => {});
    if (isCut) return void socket.destroy();
    const sshd = spawn(Bun.which("sshd") ?? "sshd", ["-i", "-f", file("config"), "-E", file("log")], { env: {} });
    sshd.stdin.on("error", () => {});
    sockets.add(socket);
    socket.pipe(sshd.stdin);
    sshd.stdout.pipe(socket);
    socket.on("close", () => {
      sockets.delete(socket);
      sshd.stdin.end();
      sshd.stdout.destroy();
    });
  });
  await new Promise<void>((listening) => relay.listen(0, "127.0.0.1", listening));
  const { port } = relay.address() as { port: number };
  remote.write(file("known"), `[127.0.0.1]:${port} ${remote.read(file("host.pub"))}`);
  const options = [`UserKnownHostsFile=${file("known")}`, "IdentitiesOnly=yes", "IdentityAgent=none", "BatchMode=yes"];

  const cut = () => {
    isCut = true;
    for (const socket of sockets) socket.destroy();
  };
  return {
    /** The value for the `hosts` setting. */
    prefix: [
      ...["ssh", "-F", "/dev/null", "-p", `${port}`, "-i", file("user")],
      ...options.flatMap((option) => ["-o", option]),
      `${userInfo().username}@127.0.0.1`,
    ],
    cut,
    mend() {
      isCut = false;
    },
    /** Stops the bytes and says nothing, as a lost network does. */
    freeze() {
      for (const socket of sockets) socket.cork();
    },
    [Symbol.dispose]() {
      cut();
      relay.close();
    },
  };
}
