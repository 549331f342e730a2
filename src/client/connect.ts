import type { EventEmitter } from "node:events";
import { hasCode, noticeOf, refusal } from "../i18n/errors.ts";
import { VERSION } from "../platform/installation.ts";
import type { Env } from "../platform/paths.ts";
import { PROTOCOL } from "../protocol/version.ts";
import { Connection } from "./connection.ts";
import { openHost } from "./host.ts";
import { callerEnvironment, openSocket } from "./socket.ts";
import type { WireOptions } from "./wire.ts";

export type { Connection };

export interface ConnectOptions extends WireOptions {
  env: Env;
  cwd: string;
  /** `NAME` or `NAME:PATH`, where NAME is a key of the `hosts` setting. */
  host?: string;
  /** The command that reaches `host`, in place of the setting. */
  prefix?: string[];
  /** A terminal app, and not a single command. */
  app?: boolean;
  /** Listeners that outlive one connection. */
  notifications?: EventEmitter;
}

/** A refusal closes the connection, and so becomes the answer to every call. */
async function greet(connection: Connection, { app, host }: ConnectOptions): Promise<boolean> {
  try {
    await connection.call("daemon.hello", { protocol: PROTOCOL, version: VERSION, app });
    return true;
  } catch (error) {
    const isHostMismatch = host !== undefined && hasCode(error, "daemonSpeaksOtherProtocol");
    const there = String(noticeOf(error).params?.daemon);
    connection.close(
      isHostMismatch ? refusal("hostSpeaksOtherProtocol", { host, there, here: VERSION }) : (error as Error),
    );
    return false;
  }
}

/** Returns without waiting for an answer, so that the first call shares one round trip with the greeting. */
export async function connect(options: ConnectOptions): Promise<Connection> {
  const { env, cwd, host, purpose } = options;
  const connection = new Connection(options.notifications);
  if (host === undefined) {
    await connection.open((receiver) => openSocket(env, options, receiver));
    connection.call("daemon.attach", { env: callerEnvironment(env), cwd }).catch((error) => connection.close(error));
  } else {
    await connection.open(async (receiver) => openHost(host, options, receiver));
  }
  if (!purpose) connection.greeted = greet(connection, options);
  return connection;
}
