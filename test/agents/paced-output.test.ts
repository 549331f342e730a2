import { expect, test } from "bun:test";
import { pacedOutput } from "../../src/agents/paced-output.ts";

const COUNT = "i=0; while [ $i -lt 120 ]; do i=$((i + 1)); echo $i; sleep 0.01; done";

test("a crowd of agents is heard whole and in order, to the last word before each exits", async () => {
  const listen = async () => {
    let text = "";
    const { started, ended } = pacedOutput(
      (stdout) => Bun.spawn(["sh", "-c", COUNT], { stdout }),
      (chunk) => {
        text += Buffer.from(chunk).toString();
      },
    );
    await Promise.all([ended, started.exited]);
    return text;
  };
  const whole = Array.from({ length: 120 }, (_, index) => `${index + 1}\n`).join("");
  expect(await Promise.all(Array.from({ length: 16 }, listen))).toEqual(Array(16).fill(whole));
});
