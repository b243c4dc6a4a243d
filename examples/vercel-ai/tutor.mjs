// A language tutor on the Vercel AI SDK. It streams its replies, and keeps notes on older turns.
import { openai } from "@ai-sdk/openai";
import { generateText, streamText } from "ai";

const INSTRUCTIONS = "You are a patient tutor of Portuguese. Correct one mistake at a time.";
const MOST_MESSAGES = 16;
const KEPT_MESSAGES = 6;

const lessons = new Map();

async function summarize(notes, messages) {
  const transcript = messages.map(({ role, content }) => `${role}: ${content}`).join("\n");
  const { text } = await generateText({
    model: openai("gpt-4o-mini"),
    system: "Update the notes on this lesson. Keep every name, number and decision.",
    prompt: `Notes:\n${notes}\n\nTranscript:\n${transcript}`,
    maxRetries: 0,
  });
  if (!text) throw new Error("The summary is empty.");
  return text;
}

async function compact(lesson) {
  if (lesson.messages.length < MOST_MESSAGES) return;
  try {
    lesson.notes = await summarize(lesson.notes, lesson.messages.slice(0, -KEPT_MESSAGES));
    lesson.messages = lesson.messages.slice(-KEPT_MESSAGES);
  } catch (error) {
    console.warn(`No summary this turn: ${error.message}`);
  }
}

export async function reply(id, text) {
  if (!lessons.has(id)) lessons.set(id, { notes: "", messages: [] });
  const lesson = lessons.get(id);
  await compact(lesson);
  const turn = { role: "user", content: text };
  const answer = await streamText({
    model: openai("gpt-4o"),
    system: `${INSTRUCTIONS}\n\n${lesson.notes}`.trim(),
    messages: [...lesson.messages, turn],
  }).text;
  lesson.messages.push(turn, { role: "assistant", content: answer });
  return answer;
}
