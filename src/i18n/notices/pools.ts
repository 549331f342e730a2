import { catalogue } from "../language.ts";

type Pool = { pool: string };
type File = { file: string };

export const poolNotices = catalogue(
  {
    poolIncomplete: (p: Pool & { key: string }) =>
      `Pool ${p.pool} has no ${p.key}. Set it with: codiva config set pools.${p.pool}.${p.key} VALUE`,
    poolFull: (p: Pool & { maxPods: number }) => `Waiting for room in ${p.pool} (maxPods is ${p.maxPods}).`,
    poolBusy: (p: Pool & { message: string }) => `Waiting for ${p.pool}: ${p.message}`,
    poolRefused: (p: Pool & { message: string }) => `kubectl failed for ${p.pool}: ${p.message}`,
    podStarting: (p: Pool) => `Starting a pod in ${p.pool}.`,
    podPending: (p: Pool & { reason: string }) => `The pod in ${p.pool} is pending. ${p.reason}`,
    podEnded: (p: Pool & { reason: string }) => `The pod in ${p.pool} has ended. ${p.reason}`,
    podEvicted: (p: Pool & { reason: string }) => `The pod in ${p.pool} was evicted. ${p.reason}`,
    podDeleted: (p: Pool) => `The pod in ${p.pool} was deleted.`,
    podAbandoned: (p: Pool) =>
      `The pod in ${p.pool} has ended, since this machine was away for longer than abandonAfterSeconds.`,
    podCommandFailed: (p: Pool & { command: string; message: string }) =>
      `${p.command} fails in a pod of ${p.pool}: ${p.message}`,
    podTemplateMissing: (p: File) => `The pod template ${p.file} does not exist.`,
    podTemplateSyntax: (p: File & { message: string }) => `${p.file} is neither YAML nor JSON: ${p.message}.`,
    podTemplateSeveral: (p: File & { count: number }) =>
      `${p.file} holds ${p.count} objects. Keep only the pod there, and apply the others with kubectl.`,
    podTemplateNoPod: (p: File) => `${p.file} holds no pod: spec.containers is missing.`,
    podTemplateField: (p: File & { field: string }) => `${p.file}: ${p.field} is missing, or has the wrong form.`,
    podTemplateRoot: (p: File & { setting: string }) =>
      `${p.file} has "${p.setting}", but a pool's pod never runs as root. Remove that.`,
    podTemplateToken: (p: File & { volume: string }) =>
      `${p.file}: the volume ${p.volume} holds a service account token, which a pool's pod never gets. Remove it.`,
    doctorPoolWorks: (p: { agents: readonly string[] }) =>
      `A pod started and answered. Ready there: ${p.agents.join(", ")}`,
    doctorPoolBusy: () => "Not tried, since it has no room for another pod now.",
    doctorPoolVersion: (p: { there: string; here: string }) =>
      `Its image has codiva ${p.there}, and this is ${p.here}. Build the image again.`,
    doctorPoolNoAgent: () =>
      "No agent is installed and signed in there. Put one in the image, and its key in the template.",
    doctorPoolSignedOut: (p: { agents: readonly string[] }) =>
      `Not signed in there: ${p.agents.join(", ")}. Keys come from the pod template.`,
  },
  {
    poolIncomplete: (p) =>
      `プール ${p.pool} に ${p.key} がありません。codiva config set pools.${p.pool}.${p.key} VALUE で設定してください。`,
    poolFull: (p) => `${p.pool} の空きを待っています (maxPods は ${p.maxPods})。`,
    poolBusy: (p) => `${p.pool} を待っています: ${p.message}`,
    poolRefused: (p) => `${p.pool} への kubectl が失敗しました: ${p.message}`,
    podStarting: (p) => `${p.pool} で Pod を起動しています。`,
    podPending: (p) => `${p.pool} の Pod は保留中です。${p.reason}`,
    podEnded: (p) => `${p.pool} の Pod が終了しました。${p.reason}`,
    podEvicted: (p) => `${p.pool} の Pod は退避されました。${p.reason}`,
    podDeleted: (p) => `${p.pool} の Pod は削除されました。`,
    podAbandoned: (p) => `このマシンが abandonAfterSeconds より長く不在だったため、${p.pool} の Pod は終了しました。`,
    podCommandFailed: (p) => `${p.pool} の Pod で ${p.command} が失敗します: ${p.message}`,
    podTemplateMissing: (p) => `Pod テンプレート ${p.file} がありません。`,
    podTemplateSyntax: (p) => `${p.file} は YAML でも JSON でもありません: ${p.message}`,
    podTemplateSeveral: (p) =>
      `${p.file} にはオブジェクトが ${p.count} 個あります。Pod だけを残し、ほかは kubectl で適用してください。`,
    podTemplateNoPod: (p) => `${p.file} に Pod がありません (spec.containers が見つかりません)。`,
    podTemplateField: (p) => `${p.file}: ${p.field} がないか、形式が正しくありません。`,
    podTemplateRoot: (p) =>
      `${p.file} に "${p.setting}" がありますが、プールの Pod は root では実行しません。削除してください。`,
    podTemplateToken: (p) =>
      `${p.file}: ボリューム ${p.volume} はサービスアカウントのトークンを含みますが、プールの Pod には渡しません。削除してください。`,
    doctorPoolWorks: (p) => `Pod が起動し、応答しました。使えるエージェント: ${p.agents.join(", ")}`,
    doctorPoolBusy: () => "今は Pod の空きがないため、試していません。",
    doctorPoolVersion: (p) =>
      `イメージの codiva は ${p.there} で、こちらは ${p.here} です。イメージを作り直してください。`,
    doctorPoolNoAgent: () =>
      "ログイン済みのエージェントがありません。イメージにエージェントを、テンプレートにそのキーを入れてください。",
    doctorPoolSignedOut: (p) => `未ログイン: ${p.agents.join(", ")}。キーは Pod テンプレートから渡します。`,
  },
);
