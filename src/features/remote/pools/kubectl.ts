import { refusal } from "../../../i18n/errors.ts";
import { clip } from "../../../model/text.ts";
import { background } from "../../../platform/faults.ts";
import { lineReader } from "../../../platform/lines.ts";
import type { Env } from "../../../platform/paths.ts";
import { run, startProcessTree } from "../../../platform/process.ts";

/** Where a pool's Jobs are. Both are always named, so that nothing goes to whichever cluster is current. */
export interface Target {
  pool: string;
  context: string;
  namespace: string;
}

const TIMEOUT_MS = 60_000;
/** The cluster was not reached, or is busy. Anything else that kubectl complains of will not pass by itself. */
const PASSING =
  /Unable to connect to the server|connection to the server .* was refused|dial tcp|connection reset|broken pipe|\bEOF\b|http2:|i\/o timeout|handshake timeout|deadline exceeded|\((Timeout|ServerTimeout|TooManyRequests|ServiceUnavailable|InternalError)\)|exceeded quota/;

/** kubectl's log lines, such as one for each try, and its talk of validation, which is only the first thing that it tries. */
const NOISE =
  /^([EWI]\d{4} |Warning: ).*$|error: error validating "STDIN": error validating data: (failed to download openapi: (Get "[^"]*": )?)?|; if you choose to ignore these errors.*/gm;

const messageIn = (stderr: string): string =>
  clip(stderr.replace(NOISE, "").trim() || stderr.trim(), 1000).replace(/\s*\n\s*/g, " ");

/** The user's own kubectl, with their credentials and plugins, aimed at one namespace. */
export class Kubectl {
  constructor(
    readonly target: Target,
    private readonly env: Env,
  ) {}

  command(...args: string[]): string[] {
    return ["kubectl", `--context=${this.target.context}`, `--namespace=${this.target.namespace}`, ...args];
  }

  /** Throws `poolBusy` where trying again may help, and `poolRefused` where it will not. */
  async run(args: string[], input?: object): Promise<string> {
    const options = { cwd: "/", env: this.env, input: input && JSON.stringify(input), timeoutMs: TIMEOUT_MS };
    const { code, stdout, stderr } = await run(this.command(...args), options);
    if (code === 0) return stdout.toString();
    const params = { pool: this.target.pool, message: messageIn(stderr) };
    throw refusal(PASSING.test(params.message) ? "poolBusy" : "poolRefused", params);
  }

  async list<Item>(kinds: string, selector: string): Promise<Item[]> {
    return JSON.parse(await this.run(["get", kinds, selector, "--output=json"])).items;
  }

  /** Reports each object as it is and as it changes, until it is disposed of or the cluster hangs up. */
  watch<Item>(kind: string, selector: string, onItem: (item: Item) => void): Disposable & { hasEnded(): boolean } {
    const argv = this.command("get", kind, selector, "--watch", '--output=jsonpath={@}{"\\n"}');
    const { process: child, end } = startProcessTree(argv, { cwd: "/", env: this.env });
    const feed = lineReader((line) => line.startsWith("{") && onItem(JSON.parse(line)));
    let hasEnded = false;
    const read = async (): Promise<void> => {
      for await (const chunk of child.stdout) feed(chunk);
    };
    background(
      Promise.all([read(), new Response(child.stderr).text()]).finally(() => {
        hasEnded = true;
      }),
    );
    return { hasEnded: () => hasEnded, [Symbol.dispose]: () => background(end()) };
  }
}
