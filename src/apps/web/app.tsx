import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { formatTime } from "../../i18n/labels.ts";
import { webWords } from "../../i18n/web/app.ts";
import { DigestScreen } from "./digest.tsx";
import { pairing } from "./identity.ts";
import { link } from "./link.ts";
import { List } from "./list.tsx";
import { NewTask } from "./new-task.tsx";
import { Overlays } from "./overlays.tsx";
import { Pair } from "./pair.tsx";
import { Button, Header, Waiting } from "./parts.tsx";
import { chosenLanguage } from "./preferences.ts";
import { type Route, route } from "./route.ts";
import { rows } from "./rows.ts";
import { Settings } from "./settings.tsx";
import { BUILD, upgrade } from "./shell.ts";
import { useCell, useLoaded } from "./state.ts";

/** Says when what the page shows is out of date. */
function Connection(): JSX.Element {
  const words = webWords();
  const [since, welcome] = [useCell(link.downSince), useCell(link.welcome)];
  const isStranger = useCell(link.refused) === "stranger";
  const isOld = welcome !== null && welcome.build !== BUILD;
  return (
    <div role="status">
      {since !== null && (
        <div class="banner">
          <span>
            {isStranger ? words.stranger : rows.value ? words.offlineSince(formatTime(since)) : words.offline}
          </span>
          {isStranger ? (
            <Button kind="small" label={words.pairAgain} onPress={() => location.assign("#/pair")} />
          ) : (
            <Button kind="small" label={words.retry} onPress={() => link.retry()} />
          )}
        </div>
      )}
      {isOld && (
        <div class="banner">
          <span>{words.upgraded}</span>
          <Button kind="small" label={words.reload} onPress={upgrade} />
        </div>
      )}
    </div>
  );
}

function Screen({ shown }: { shown: Route }): JSX.Element {
  // It is fetched once the list is there, so that it neither delays the list nor a tap on it.
  const isWanted = useCell(rows) !== null;
  const part = useLoaded(() => (isWanted ? import("./session/session.tsx") : undefined), [isWanted]);
  switch (shown.screen) {
    case "session":
      if (part.value) return <part.value.Session key={shown.id} {...shown} />;
      return (
        <>
          <Header title={shown.id} />
          <Waiting {...part} />
        </>
      );
    case "digest":
      return <DigestScreen />;
    case "settings":
      return <Settings />;
    default:
      return <NewTask key={shown.screen} takesFocus={shown.screen === "new"} />;
  }
}

/** Counts what needs the user in the tab's title and on the app's icon. */
function Count(): null {
  const waiting = [...(useCell(rows)?.values() ?? [])].filter(({ group }) => group === "needs_you").length;
  useEffect(() => {
    document.title = waiting > 0 ? `(${waiting}) codiva` : "codiva";
    navigator.setAppBadge?.(waiting).catch(() => {});
  }, [waiting]);
  return null;
}

export function App(): JSX.Element {
  const [shown, isPaired, language] = [useCell(route), useCell(pairing) !== null, useCell(chosenLanguage)];
  return (
    <div class="app" key={language}>
      {isPaired && shown.screen !== "pair" ? (
        <>
          <Connection />
          <div class={`panes on-${shown.screen}`}>
            <List openId={shown.screen === "session" ? shown.id : undefined} />
            <main>
              <Screen shown={shown} />
            </main>
          </div>
        </>
      ) : (
        <Pair code={shown.screen === "pair" ? shown.code : undefined} />
      )}
      <Count />
      <Overlays />
    </div>
  );
}
