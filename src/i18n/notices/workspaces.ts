import { catalogue } from "../language.ts";

export const workspacesNotices = catalogue({}, {});
