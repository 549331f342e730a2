import {
  type DocumentNode,
  type FieldNode,
  type GraphQLSchema,
  getArgumentValues,
  TypeInfo,
  visit,
  visitWithTypeInfo,
} from "graphql";

/**
 * GitHub's published formula: add up the requests that each list would need if every list above it were full,
 * divide by 100 and round, with 1 as the least. It refuses a list with no size of 1 to 100, and over 500,000 nodes.
 */
export function costOf(schema: GraphQLSchema, document: DocumentNode, variables: Record<string, unknown>) {
  const types = new TypeInfo(schema);
  const parents = [1];
  let requests = 0;
  let nodes = 0;
  const Field = {
    enter(node: FieldNode) {
      const field = types.getFieldDef();
      const above = parents.at(-1) as number;
      if (!field || !/Connection!?$/.test(String(field.type))) return void parents.push(above);
      const { first, last } = getArgumentValues(field, node, variables);
      const size = Number(first ?? last);
      if (!(size >= 1 && size <= 100)) throw new Error(`The list ${field.name} needs a first or last of 1 to 100`);
      requests += above;
      nodes += above * size;
      parents.push(above * size);
    },
    leave: () => void parents.pop(),
  };
  visit(document, visitWithTypeInfo(types, { Field }));
  if (nodes > 500_000) throw new Error("The query asks for more than 500,000 nodes");
  return Math.max(1, Math.round(requests / 100));
}
