import { expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { findRoute } from "../../src/forge/route.ts";
import { createRepository } from "../support/repository.ts";
import { requires } from "../support/requires.ts";

requires("gh")("origin is recognised however it is written, and only on a host that gh knows", async () => {
  await using home = await createRepository();
  home.write(join(home.home, ".config/gh/hosts.yml"), "git.example.invalid:\r\n    user: me\r\n");
  // ssh reads the real user's home, whatever HOME says.
  const ssh = join(home.root, "bin/ssh");
  home.write(ssh, '#!/bin/sh\n[ "$2" = work ] && echo "hostname github.com" || echo "hostname $2"\n');
  chmodSync(ssh, 0o755);
  home.git("config", "url.https://github.com/.insteadOf", "hub:");
  home.git("config", "url./srv/mirror.git.insteadOf", "https://github.com/acme/mirrored.git");
  const env = { ...home.env, PATH: `${join(home.root, "bin")}:${home.env.PATH}` };
  const projects = {
    "https://github.com/acme/shop": "github.com/acme/shop",
    "https://me:p@ss@GitHub.com/acme/shop.js.git/": "github.com/acme/shop.js",
    "git@github.com:acme/shop.git": "github.com/acme/shop",
    "ssh://git@ssh.github.com:443/acme/shop.git": "github.com/acme/shop",
    "work:acme/shop.git": "github.com/acme/shop",
    "hub:acme/shop": "github.com/acme/shop",
    "https://github.com/acme/mirrored.git": "github.com/acme/mirrored",
    "https://git.example.invalid/acme/shop.git": "git.example.invalid/acme/shop",
    "git@gitlab.example.invalid:acme/shop.git": null,
    "https://github.com.example.invalid/acme/shop": null,
    "/srv/github.com/acme/shop.git": null,
  };
  for (const [url, expected] of Object.entries(projects)) {
    home.git("config", "remote.origin.url", url);
    const target = (await findRoute({ cwd: home.repo, env }))?.target;
    expect([url, target ? `${target.host}/${target.path}` : null]).toEqual([url, expected]);
  }
});

test("pull requests go where gh would send them, and branches where git would push them", async () => {
  await using home = await createRepository();
  const route = async () => {
    const found = await findRoute({ cwd: home.repo, env: home.env });
    return [found?.push.name, found?.target.path];
  };
  for (const [name, owner] of Object.entries({ origin: "team", upstream: "acme", mine: "me" }))
    home.git("remote", "add", name, `https://github.com/${owner}/shop.git`);
  expect(await route()).toEqual(["origin", "acme/shop"]);
  home.git("config", "remote.origin.gh-resolved", "base");
  home.git("config", "remote.pushDefault", "mine");
  expect(await route()).toEqual(["mine", "team/shop"]);
});

test("without an origin, the only remote or the default for pushes serves, and no guess is made between two", async () => {
  await using home = await createRepository();
  const pushedTo = async () => (await findRoute({ cwd: home.repo, env: home.env }))?.push.name;
  home.git("remote", "add", "github", "https://github.com/acme/shop.git");
  expect(await pushedTo()).toBe("github");
  home.git("remote", "add", "mine", "https://github.com/me/shop.git");
  expect(await pushedTo()).toBeUndefined();
  home.git("config", "remote.pushDefault", "mine");
  expect(await pushedTo()).toBe("mine");
});
