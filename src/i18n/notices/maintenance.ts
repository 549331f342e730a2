import { catalogue } from "../language.ts";

export const maintenanceNotices = catalogue({}, {});
