import process from "node:process";
import {providersWith,listener,requestOf,tool,user,turnOf,result} from "./support.ts";
const url="http://127.0.0.1:"+Deno.args[0]; const cpu=()=>{const u=process.cpuUsage();return u.user+u.system};
const {OpenAI}=await import("../../node_modules/openai/index.mjs");
const client=new OpenAI({apiKey:"x",baseURL:url+"/chat/step"});
const tools=[tool("add")];
const loops:any={async hand(){const messages:any=[{role:"user",content:"go"}];for(let i=0;i<20;i++){const c:any={id:"",type:"function",function:{name:"",arguments:""}};for await(const k of await client.chat.completions.create({model:"m",messages,stream:true,tools:[{type:"function",function:tools[0]}]})){const d=k.choices[0]?.delta.tool_calls?.[0];if(d){c.id||=d.id;c.function.name||=d.function.name;c.function.arguments+=d.function.arguments??""}}messages.push({role:"assistant",tool_calls:[c]},{role:"tool",tool_call_id:c.id,content:"3"})}}};
for(const api of ["chat","responses","anthropic","gemini"]){const p=providersWith({mock:{api,baseUrl:`${url}/${api}/step`}}).get("mock");
loops[api]=async()=>{const {stream}=listener();const messages=[user("go")];for(let i=0;i<20;i++){const t=turnOf(await p.stream(requestOf({tools,messages}),stream));messages.push(t,result(t.toolCalls[0],"3"))}};
const q=providersWith({mock:{api,baseUrl:`${url}/${api}/long`}}).get("mock");const r=[];for(let i=0;i<7;i++){const t=cpu();await q.stream(requestOf(),listener().stream);r.push((cpu()-t)/20000)}console.log(api,"us/delta",r.sort((a,b)=>a-b)[3].toFixed(2))}
const res:any={};for(let k=0;k<7;k++)for(const n in loops){const t=cpu();for(let i=0;i<8;i++)await loops[n]();(res[n]??=[]).push((cpu()-t)/160)}
for(const n in res)console.log(n,"us/step",res[n].sort((a,b)=>a-b)[3].toFixed(0));
