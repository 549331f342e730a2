// Linux filters that refuse to make a kind of socket.

const ARCHITECTURES = { x64: { id: 0xc000003e, socket: 41 }, arm64: { id: 0xc00000b7, socket: 198 } };
const IO_URING_SETUP = 425;
const X32_BIT = 0x40000000;
const [AF_UNIX, AF_INET, AF_INET6] = [1, 2, 10];

/** io_uring is refused because it can make sockets too. */
function socketFilter(...families: number[]): Buffer {
  const { id, socket } = ARCHITECTURES[process.arch === "arm64" ? "arm64" : "x64"];
  const [load, and, equals, answer] = [0x20, 0x54, 0x15, 0x06];
  const count = families.length;
  // Each line has an operation, its operand, and how many lines to skip if a comparison holds and if it does not.
  const program: number[][] = [
    [load, 4], // the architecture
    [equals, id, 0, count + 6],
    [load, 0], // the system call
    [and, ~X32_BIT >>> 0],
    [equals, IO_URING_SETUP, count + 3, 0],
    [equals, socket, 0, count + 1],
    [load, 16], // its first argument
    ...families.map((family, at) => [equals, family, count - at, 0]),
    [answer, 0x7fff0000], // allowed
    [answer, 0x00050001], // EPERM
  ];
  return Buffer.concat(
    program.map(([operation = 0, operand = 0, ifTrue = 0, ifFalse = 0]) => {
      const line = Buffer.from([operation, 0, ifTrue, ifFalse, 0, 0, 0, 0]);
      line.writeUInt32LE(operand, 4);
      return line;
    }),
  );
}

/** A read-only mount does not stop a connection to a Unix socket, and a server such as Docker would do anything. */
export const unixSocketFilter = (): Buffer => socketFilter(AF_UNIX);

export const networkFilter = (): Buffer => socketFilter(AF_INET, AF_INET6);
