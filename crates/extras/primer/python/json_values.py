import json

text = '{"id": "call_1", "arguments": {"a": 40, "b": 2}}'
call = json.loads(text)

print(json.dumps(call["id"]))
print(call["id"])
print(json.dumps(call.get("no", {}).get("such", {}).get("key")))

a = call["arguments"].get("a", 0)
b = call["arguments"].get("b", 0)
result = {"role": "tool", "tool_call_id": call["id"]}
result["content"] = str(a + b)
print(json.dumps(result, separators=(",", ":")))
