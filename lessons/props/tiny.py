import json, os, sys, urllib.request as web  # noqa: E401

def add(a: float, b: float) -> float:
    return float(a) + float(b)

schema = {"type": "object", "properties": {"a": {"type": "number"}, "b": {"type": "number"}}}
tools = [{"type": "function", "function": {"name": "add", "description": "Add two numbers.", "parameters": schema}}]
headers = {"Content-Type": "application/json", "Authorization": "Bearer " + os.getenv("AGENT_API_KEY", "none")}
messages = [{"role": "user", "content": sys.argv[1]}]

for _ in range(10):
    body = json.dumps({"model": os.environ["AGENT_MODEL"], "messages": messages, "tools": tools}).encode()
    response = web.urlopen(web.Request(os.environ["AGENT_BASE_URL"] + "/chat/completions", body, headers))
    reply = json.load(response)["choices"][0]["message"]
    messages.append(reply)
    if not reply.get("tool_calls"):
        print(reply["content"])
        sys.exit()
    for call in reply["tool_calls"]:
        try:
            tool = {"add": add}[call["function"]["name"]]
            result = str(tool(**json.loads(call["function"]["arguments"])))
        except Exception as error:
            result = f"Error: {error!r}"
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})
sys.exit("no answer after 10 steps")
