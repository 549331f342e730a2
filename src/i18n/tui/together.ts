import { catalogue } from "../language.ts";

export const togetherWords = catalogue(
  {
    noneReady: "No session is ready.",
    pass: (passing: number, all: number) => `${passing} of ${all} pass together. Nothing has landed.`,
    bringsParent: (title: string) => `its parent “${title}” lands with it`,
  },
  {
    noneReady: "マージできるセッションがありません。",
    pass: (passing, all) => `${all} 件中 ${passing} 件が合わせて成功しました。まだマージはしていません。`,
    bringsParent: (title) => `親の「${title}」も一緒にマージされます`,
  },
);
