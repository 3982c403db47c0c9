from itertools import takewhile

roles = ["user", "assistant", "tool", "assistant", "tool", "tool"]

spoken = (role for role in roles if role != "tool")
capitals = [role.upper() for role in spoken]
print(", ".join(capitals))

letters = sum(len(role) for role in roles)
print(f"{letters} letters")

if "tool" in roles:
    print(f"the first result is message {roles.index('tool')}")

results = len(list(takewhile(lambda role: role == "tool", reversed(roles))))
print(f"{results} results at the end")
