/** The node's address in its own network, at which pods also reach the scripted model. */
export const NODE_ADDRESS = "10.99.0.1";
export const MODEL_PORT = 8099;
export const API_PORT = 6443;
/** Busybox with an empty /usr, over which a pod can mount the node's. */
export const IMAGE = "localhost/thin:1";
export const NAMESPACE = "codiva";

export const kubeconfig = (port: number, token: string) =>
  JSON.stringify({
    apiVersion: "v1",
    kind: "Config",
    "current-context": "test",
    contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
    clusters: [{ name: "test", cluster: { server: `https://127.0.0.1:${port}`, "insecure-skip-tls-verify": true } }],
    users: [{ name: "test", user: { token } }],
  });
