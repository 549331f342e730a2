import { descendants } from "../../support/processes.ts";
import { until } from "../../support/until.ts";
import type { World } from "../../support/world.ts";

export const PNG =
  "iVBORw0KGgoAAAANSUhEUgAAACAAAAAgCAIAAAD8GO2jAAAAKElEQVR4nO3NsQ0AAAzCMP5/un0CNkuZ41wybXsHAAAAAAAAAAAAxR4yw/wuPL6QkAAAAABJRU5ErkJggg==";

/** One session, driven through the daemon's protocol. */
export class Driver {
  id = "";

  constructor(
    readonly world: World,
    readonly client,
  ) {}

  static async start(world: World, task: object): Promise<Driver> {
    const driver = new Driver(world, await world.connect());
    driver.id = (await driver.client.call("session.create", task)).id;
    return driver;
  }

  call(method: string, params: object = {}) {
    return this.client.call(method, { id: this.id, ...params });
  }

  async until(condition) {
    let row: object;
    return until(
      async () => {
        row = await this.call("session.get");
        return condition(row) && row;
      },
      () => `${condition} in ${JSON.stringify(row, null, 1)}`,
    );
  }

  /** The row, once the session has stopped or waits for the user. */
  settled() {
    return this.until(({ status }) => !["queued", "creating", "running"].includes(status));
  }

  /** Allows whatever is asked, and returns the row once the turn is over. */
  async finished() {
    for (;;) {
      const row = await this.settled();
      if (row.status !== "awaiting_permission") return row;
      await this.call("session.allow");
    }
  }

  async turn(text: string, params: object = {}) {
    await this.call("session.send", { text, ...params });
    return this.finished();
  }

  async log() {
    return (await this.call("log.page", { from: 1, limit: 2000 })).entries;
  }

  /** All that the agent has said. */
  async said(): Promise<string[]> {
    return (await this.log()).filter(({ kind }) => kind === "assistant").map(({ text }) => text.trim());
  }

  async notices(level: string): Promise<string[]> {
    return (await this.log()).filter((entry) => entry.level === level).map(({ notice }) => notice.code);
  }

  /** The processes of this world's daemon that have `text` in their command line. */
  async processes(text: string) {
    const { pid } = await this.client.call("daemon.status", {});
    return descendants(pid).filter(({ command }) => command.includes(text));
  }
}
