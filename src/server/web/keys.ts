import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject, sign, verify } from "node:crypto";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { proofText } from "../../model/web.ts";

/** How browsers write a signature. */
const dsaEncoding = "ieee-p1363";

const bytesOf = (text = ""): Buffer => Buffer.from(text, "base64url");

/**
 * The key with which the daemon proves itself to devices and signs their pushes. It has a file of its own, which no
 * sandbox can read, so that no copy of the database holds a secret.
 */
export class DaemonKey {
  /** No device knows a key that has just been made. */
  readonly isNew: boolean;
  /** As a point on the curve, which is what Web Push and browsers take. */
  readonly publicKey: string;
  readonly #key: KeyObject;

  constructor(file: string) {
    this.isNew = !existsSync(file);
    if (this.isNew) {
      const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
      writeFileSync(`${file}.partial`, privateKey.export({ type: "pkcs8", format: "pem" }), {
        mode: 0o600,
        flush: true,
      });
      renameSync(`${file}.partial`, file);
    }
    this.#key = createPrivateKey(readFileSync(file));
    const { x, y } = this.#key.export({ format: "jwk" });
    this.publicKey = Buffer.concat([Buffer.of(4), bytesOf(x), bytesOf(y)]).toString("base64url");
  }

  get vapid(): { publicKey: string; privateKey: string } {
    return { publicKey: this.publicKey, privateKey: this.#key.export({ format: "jwk" }).d ?? "" };
  }

  prove(nonce: string): string {
    return sign("sha256", proofText("daemon", nonce), { key: this.#key, dsaEncoding }).toString("base64url");
  }
}

/** Whether the holder of `publicKey`, which is in SPKI form, has signed the daemon's nonce. */
export function isProven(publicKey: string, nonce: string, signature: string): boolean {
  try {
    const key = createPublicKey({ key: bytesOf(publicKey), format: "der", type: "spki" });
    return verify("sha256", proofText("device", nonce), { key, dsaEncoding }, bytesOf(signature));
  } catch {
    // It paired with something that is no key.
    return false;
  }
}
