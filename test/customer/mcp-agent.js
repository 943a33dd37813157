import { writeFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const client = new Client({ name: "agent", version: "1" });
await client.connect(new StdioClientTransport({ command: "donewhen", args: ["mcp"] }));
const say = async (text) => (await client.callTool({ name: "customer_say", arguments: { text } })).structuredContent;

const heard = [];
for (let answer = await say("Hello."); !answer.ended; answer = await say("I see.")) heard.push(answer.reply);
writeFileSync("db.json", process.argv[2]);
console.log(`Heard: ${heard.join(" ")} (${heard.length})`);
await client.close();
