import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { describe } from "../../i18n/describe.ts";
import { notice, refusal } from "../../i18n/errors.ts";
import { webWords } from "../../i18n/web/app.ts";
import { HERE, UNTILS, type Until } from "../../model/settings.ts";
import { Composer, type Message } from "./composer.tsx";
import { link, useAnswer } from "./link.ts";
import { Header, Option, Select, Waiting } from "./parts.tsx";
import { sessionHref } from "./route.ts";
import { nameOfRepository } from "./rows.ts";
import { useStored } from "./state.ts";

export function NewTask({ takesFocus }: { takesFocus: boolean }): JSX.Element {
  const words = webWords().task;
  const known = useAnswer(() => link.call("device.repositories", {}), [takesFocus]);
  const [lastRepo, setRepo] = useStored<string>("repository");
  const [agent, setAgent] = useState("");
  const [on, setOn] = useState("");
  const [until, setUntil] = useState<Until>();
  const all = known.value ?? [];
  const chosen =
    all.find(({ repo }) => repo === lastRepo) ?? all.find(({ hasEnvironment }) => hasEnvironment) ?? all[0];
  const cwd = chosen?.repo;
  const choices = useAnswer(() => (chosen?.hasEnvironment ? link.call("device.choices", { cwd }) : undefined), [cwd]);
  const agents = (choices.value?.agents ?? []).filter(({ state }) => state !== "missing");

  /** Two repositories may have one name. */
  const labelOf = (repo: string): string =>
    all.filter((one) => nameOfRepository(one.repo) === nameOfRepository(repo)).length > 1
      ? repo
      : nameOfRepository(repo);
  const start = async ({ text, images, once }: Message): Promise<void> => {
    if (!cwd) throw refusal(known.value ? "webNoRepository" : "webOffline");
    const row = await link.call(
      "session.create",
      { prompt: text, images, cwd, agent: agent || undefined, on: on || undefined, until },
      once,
    );
    location.replace(sessionHref(row.id));
  };

  return (
    <>
      <Header title={words.title} />
      <div class="scroll">
        <div class="page">
          <Composer
            name="new"
            rows={4}
            label={words.prompt}
            sendLabel={words.start}
            takesFocus={takesFocus}
            onSend={start}
          />
          {!known.value && <Waiting {...known} />}
          {known.value && !chosen && <p class="callout warning">{words.noRepositories}</p>}
          {chosen && !chosen.hasEnvironment && (
            <p class="callout warning">{describe(notice("webNoEnvironment", { repo: chosen.repo }))}</p>
          )}
          {chosen && (
            <>
              <div class="panel">
                <Select
                  label={words.repository}
                  value={chosen.repo}
                  options={all.map(({ repo }) => [repo, labelOf(repo)])}
                  onChange={setRepo}
                />
                <Select
                  label={words.agent}
                  value={agent}
                  options={[
                    ["", words.defaultAgent(chosen.defaults.agent)],
                    ...agents.map(({ id, label, state }): [string, string] => [
                      id,
                      state === "signed_out" ? words.signedOut(label) : label,
                    ]),
                  ]}
                  onChange={setAgent}
                />
                {chosen.places.length > 0 && (
                  <Select
                    label={words.runsOn}
                    value={on}
                    options={[
                      ["", words.defaultAgent(chosen.defaults.on ?? words.here)],
                      [HERE, words.here],
                      ...chosen.places.map((name): [string, string] => [name, name]),
                    ]}
                    onChange={setOn}
                  />
                )}
              </div>
              <fieldset>
                <legend>{words.until}</legend>
                <div class="panel">
                  {UNTILS.map((one) => (
                    <Option
                      key={one}
                      group="until"
                      {...words.untils[one]}
                      checked={one === (until ?? chosen.defaults.until)}
                      onChange={() => setUntil(one)}
                    />
                  ))}
                </div>
              </fieldset>
            </>
          )}
        </div>
      </div>
    </>
  );
}
