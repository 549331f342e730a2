import { commandWords } from "../../../i18n/tui/commands.ts";
import { screenWords } from "../../../i18n/tui/screens.ts";
import type { AgentCommand, ModelInfo } from "../../../model/agent-info.ts";
import { printableLine } from "../../../model/text.ts";
import { commandsFor } from "../commands/table.ts";
import type { Place } from "../fleet/host.ts";
import { dialogKeys } from "../keys.ts";
import { cut, fit, topShowing, widthOf } from "../lines.ts";
import { BORDER_WIDTH, boxed } from "../pane.ts";
import { theme } from "../theme.ts";
import type { LinesBand } from "../view.ts";
import { EFFORTS } from "./agent-word.ts";
import type { Field } from "./field.ts";

export interface Suggestion {
  /** Takes the place of the word at the caret. */
  text: string;
  label: string;
  description?: string;
  /** Enter runs it as it is. */
  isComplete?: boolean;
}

/** Where an input's text goes: a session, or with no `id`, a new task. */
export interface Addressee extends Place {
  id?: string;
  agent: string | undefined;
}

/** Asking for its commands may start the agent, so the palette waits this long in case one of ours is being typed. */
const AGENT_ASKED_AFTER_MS = 200;
const COMMAND = /^\/\/?[\w:.-]*$/;
const MENTION = /(?<=^|[\s(])@[^\s@]*$/;

/** The palette of commands after `/`, and after `@` of files and, before a task, of agents, models and efforts. */
export class Completion {
  #word = "";
  #suggestions: Suggestion[] = [];
  #index = 0;
  #top = 0;
  #commands: { key: string; loading: Promise<AgentCommand[]>; known: AgentCommand[] } | undefined;

  readonly #models = new Map<string, Promise<ModelInfo[]>>();

  constructor(
    private readonly field: Field,
    private readonly addressee: () => Addressee,
    private readonly onChange: () => void,
  ) {}

  get chosen(): Suggestion | undefined {
    return this.#suggestions[this.#index];
  }

  /** The agent's own commands and skills; none if it cannot tell. */
  agentCommands(): Promise<AgentCommand[]> {
    const { host, id, agent } = this.addressee();
    const key = `${host.name} ${id} ${agent}`;
    if (this.#commands?.key === key) return this.#commands.loading;
    const loading = host.link.call("agent.commands", { id }).catch(() => []);
    const commands = { key, loading, known: [] as AgentCommand[] };
    this.#commands = commands;
    loading.then((known) => {
      commands.known = known;
      if (this.#word.startsWith("/")) this.#show(this.#commandsLike(this.#word), this.chosen);
      this.onChange();
    });
    return loading;
  }

  /** Call after the user has typed. */
  update(): void {
    const before = this.field.beforeCaret;
    const isCommand = COMMAND.test(before) && before === this.field.shown;
    const word = isCommand ? before : (MENTION.exec(before.slice(-500))?.[0] ?? "");
    if (word === this.#word) return;
    // An agent learns more of its commands as it runs, so each new palette asks again.
    if (word === "/") this.#commands = undefined;
    this.#word = word;
    if (isCommand) setTimeout(() => this.#word === word && this.agentCommands(), AGENT_ASKED_AFTER_MS);
    this.#show(isCommand ? this.#commandsLike(word) : []);
    if (word.startsWith("@")) this.#findMentions(word, word === this.field.shown && !this.addressee().id);
  }

  close(): void {
    this.#word = "";
    this.#suggestions = [];
  }

  /** Returns whether that changed the text. */
  accept(): boolean {
    const { chosen } = this;
    const word = this.#word;
    this.close();
    if (chosen) this.field.replaceBeforeCaret(word.length, `${chosen.text} `);
    return chosen !== undefined && chosen.text !== word;
  }

  navigate(data: string): boolean {
    const action = this.chosen && dialogKeys.actionOf(data);
    const count = this.#suggestions.length;
    if (action === "cancel") this.close();
    else if (action === "up" || action === "down")
      this.#index = (this.#index + (action === "up" ? -1 : 1) + count) % count;
    else return false;
    return true;
  }

  layout(width: number, room: number, isBoxed: boolean): LinesBand {
    const count = this.#suggestions.length;
    if (!isBoxed || count === 0 || room < 4) return this.#list(width, room);
    const list = this.#list(width - BORDER_WIDTH, room - 2);
    const foot = count > list.lines.length ? theme.dim(`${this.#index + 1}/${count}`) : "";
    return boxed(list, width, list.lines.length + 2, { foot, focused: false });
  }

  #list(width: number, room: number): LinesBand {
    const height = Math.max(0, Math.min(room, 8, this.#suggestions.length));
    this.#top = topShowing(this.#index, this.#top, height, this.#suggestions.length);
    const labelWidth = Math.min(28, Math.max(0, ...this.#suggestions.map(({ label }) => widthOf(label))));
    const lines = this.#suggestions.slice(this.#top, this.#top + height).map((suggestion) => {
      const label = printableLine(suggestion.label);
      const name = fit(label, Math.max(labelWidth, widthOf(label)));
      const description = printableLine(suggestion.description ?? "");
      return suggestion === this.chosen
        ? theme.selected(fit(`${theme.accent("›")} ${theme.bold(name)}  ${description}`, width))
        : cut(`  ${name}  ${theme.dim(description)}`, width);
    });
    return {
      lines,
      onMouse: ({ type, y }) => {
        if (type === "click") this.#index = this.#top + y;
        return type === "click";
      },
    };
  }

  #show(suggestions: Suggestion[], keep?: Suggestion): void {
    this.#suggestions = suggestions;
    const kept = suggestions.findIndex(({ text }) => text === keep?.text);
    this.#index = Math.max(0, kept);
  }

  #commandsLike(word: string): Suggestion[] {
    const own = commandsFor(this.addressee().id ? "session" : "list").map(([name, { argument }]) => ({
      text: `/${name}`,
      label: `/${name}${argument ? ` ${argument}` : ""}`,
      description: commandWords()[name],
      isComplete: !argument || argument.endsWith("]"),
    }));
    const agents = (this.#commands?.known ?? []).map(({ name, description }) => {
      const text = word.startsWith("//") || Object.hasOwn(commandWords(), name) ? `//${name}` : `/${name}`;
      return { text, label: text, description, isComplete: text === word };
    });
    const stem = word.toLowerCase().replace(/^\/+/, "");
    const all = [...(word.startsWith("//") ? [] : own), ...agents];
    const matching = all.filter(({ text }) => text.toLowerCase().replace(/^\/+/, "").startsWith(stem));
    return matching.sort((a, b) => Number(b.text === word) - Number(a.text === word));
  }

  async #findMentions(word: string, opensTask: boolean): Promise<void> {
    const { host, cwd, id } = this.addressee();
    let found: Suggestion[] = [];
    const add = (more: Suggestion[]): void => {
      if (word !== this.#word) return;
      found = [...found, ...more];
      this.#show(found, this.chosen);
      this.onChange();
    };
    if (opensTask) add(await this.#choicesLike(word));
    const paths = await host.link.call("input.files", { cwd, id, query: word.slice(1), limit: 30 }).catch(() => []);
    add(paths.map((path) => ({ text: /\s/.test(path) ? `@"${path}"` : `@${path}`, label: path })));
  }

  /** The next part of `@AGENT:MODEL:EFFORT`. */
  async #choicesLike(word: string): Promise<Suggestion[]> {
    const { host, agent: usual = "" } = this.addressee();
    const { thisTask } = screenWords();
    const suggest = (text: string, description: string): Suggestion => ({ text, label: text, description });
    const stem = word.slice(0, word.lastIndexOf(":") + 1) || "@";
    const efforts = EFFORTS.map((effort) => suggest(stem + effort, thisTask.effort));
    const agents = (host.agents?.agents ?? []).filter(({ state }) => state !== "missing");
    const agent = word.slice(1, word.indexOf(":")) || usual;
    let all = [
      ...agents.map(({ id, label }) => suggest(`@${id}`, thisTask.agent(label))),
      ...(word === "@" ? [] : efforts),
    ];
    if (stem !== "@") {
      if (!host.agent(agent)) return [];
      const ask = (): Promise<ModelInfo[]> => host.link.call("agent.models", { agent }).catch(() => []);
      const models = await this.#models.getOrInsertComputed(`${host.name} ${agent}`, ask);
      const named = models.filter(({ id }) => id !== "default");
      all = [...named.map(({ id, label }) => suggest(`${word.split(":")[0]}:${id}`, label)), ...efforts];
    }
    return all.filter(({ text }) => text.startsWith(word));
  }
}
