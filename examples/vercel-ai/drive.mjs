// The driver: a line of JSON in for each user turn, and a line out for the reply.
import { createInterface } from "node:readline";
import { reply } from "./tutor.mjs";

for await (const line of createInterface({ input: process.stdin })) {
  const { session, text } = JSON.parse(line);
  try {
    console.log(JSON.stringify({ session, text: await reply(session, text) }));
  } catch (error) {
    console.log(JSON.stringify({ session, error: String(error) }));
  }
}
