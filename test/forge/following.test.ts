import { expect } from "bun:test";
import { requires } from "../support/requires.ts";
import { commits, createForgeWorld } from "./forge-world.ts";

requires("gh")(
  "a task that waited for a pull request starts with its work, though the local base has diverged",
  async () => {
    await using forge = await createForgeWorld({ config: { autoPr: false } });
    const { world, github, call } = forge;
    const { id } = await forge.task(commits("cart.js"));
    await call("pr.open", { id });
    github.setChecks(await forge.open(id), [{ name: "test", conclusion: "SUCCESS" }]);
    const headCommit = (await forge.refresh(id)).pr?.headCommit as string;
    world.commit({ "local.js": "" }, "Not pushed");

    const follower = await call("session.create", { prompt: "Next", after: id });
    world.git("push", "--quiet", github.bare(), `${headCommit}:main`);
    await call("pr.merge", { id, headCommit });
    const { status, worktree } = await forge.idle(follower.id);
    expect([status, world.exists(worktree as string, "cart.js")]).toEqual(["completed", true]);
  },
);
