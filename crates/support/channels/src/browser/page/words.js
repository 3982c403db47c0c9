// The page's own words, in the browser's language. Each key is the English, and `{}` is a hole.
/* exported LANGUAGE, words */

const CHINESE = {
  "New conversation": "新对话",
  "Chats": "对话列表",
  "Conversations": "对话列表",
  "Rename": "重命名",
  "Delete": "删除",
  "Jobs": "定时任务",
  "Search conversations": "搜索对话",
  "Show older ones": "显示更早的对话",
  "Nothing found.": "没有找到。",
  "Transcript": "对话记录",
  "What shall we work on?": "今天做点什么？",
  "Write a message below, or /help for the commands. You can drop documents and pictures here.":
    "在下面输入消息，输入 /help 可查看命令。文档和图片可以直接拖进来。",
  "Show earlier messages": "显示更早的消息",
  "At work": "正在工作",
  "Plan": "计划",
  "Plan mode is on: the agent only reads, and proposes a plan.": "计划模式已开启：智能体只读不改，先提出计划。",
  "Turn off": "关闭",
  "Attach files": "添加文件",
  "Files to send": "待发送的文件",
  "Message": "消息",
  "Stop": "停止",
  "Send": "发送",
  "Enter sends. Shift+Enter starts a new line.": "Enter 发送，Shift+Enter 换行。",
  "Delete this conversation?": "删除这个对话？",
  "This removes it from the page and from the agent's stored sessions, and cancels the jobs that it scheduled. Files and saved notes stay.":
    "它会从页面和智能体保存的会话中删除，它创建的定时任务也会取消。文件和已保存的笔记会保留。",
  "Keep": "保留",
  "Rename this conversation": "重命名这个对话",
  "Name": "名称",
  "Save": "保存",
  "Close": "关闭",
  "The gateway did not answer. Try again.": "网关没有响应，请重试。",
  "{}: {}": "{}：{}",
  "Not sent": "未发送",
  "Not stopped": "未能停止",
  "Not loaded": "未能加载",
  "Not deleted": "未能删除",
  "Not renamed": "未能重命名",
  "Not searched": "未能搜索",
  "Not done": "操作未完成",
  "Your answer was not sent": "你的回答未发送",
  "Not sent: it is too long. Put it in a file, and attach the file.": "未发送：消息太长。请把内容存成文件，再添加这个文件。",
  "The connection to the gateway is lost. Trying again…": "与网关的连接已断开，正在重试…",
  "This link is from an earlier run of the gateway. Open the one that it printed last.":
    "这个链接来自网关的上一次运行。请打开它最新打印的链接。",
  "needs you": "等你回答",
  "working": "工作中",
  "waiting": "排队中",
  "other folder": "其他文件夹",
  "new": "新消息",
  "draft": "草稿",
  "Needs you · {}": "等你回答 · {}",
  "This conversation belongs to {}, and the gateway now works in {}. Start a new conversation, or start the gateway in that folder to go on with this one.":
    "这个对话属于 {}，而网关现在在 {} 工作。请新建对话；若要继续这个对话，请在原来的文件夹启动网关。",
  "Approve": "批准",
  "Always": "始终允许",
  "Decline": "拒绝",
  "Remember": "记住",
  "Yes": "是",
  "No": "否",
  "Approved": "已批准",
  "Approved from now on": "已批准，以后不再询问",
  "Approved and remembered": "已批准并记住",
  "Declined": "已拒绝",
  "No answer": "没有回答",
  "Closed with no answer": "已关闭，没有回答",
  "Sent back for changes": "已退回修改",
  "If not, why? (optional)": "如果拒绝，原因是？（可不填）",
  "Question {}. No answer in {} minutes means no.": "问题 {}。{} 分钟内不回答视为拒绝。",
  "{} (not sent: {})": "{}（未发送：{}）",
  "Working…": "正在工作…",
  "Waiting for other conversations to finish…": "正在排队，等其他对话完成…",
  "Add to the task": "补充任务内容",
  "Write a message": "输入消息",
  "You: ": "你：",
  "You asked it to stop.": "你已要求停止。",
  "It gave no result.": "没有返回结果。",
  "Pending": "待执行",
  "Running": "运行中",
  "Done": "已完成",
  "Failed": "失败",
  "Skipped": "已跳过",
  "{} is empty, or is a folder.": "{} 是空文件或文件夹。",
  "{} is over the limit of {} MB.": "{} 超过了 {} MB 的上限。",
  "A message may have at most {} files.": "一条消息最多带 {} 个文件。",
  "Remove {}": "移除 {}",
  "Download {}": "下载 {}",
  "Not downloaded": "未能下载",
  "Uploading…": "正在上传…",
  "No jobs yet. Ask the agent to do something later.": "还没有定时任务。可以让智能体稍后或定期做某件事。",
  "Job {}": "任务 {}",
  "Run now": "立即运行",
  "Cancel job": "取消任务",
  "Cancel job {}? It will never run again.": "取消任务 {}？它将不再运行。",
  "Next run": "下次运行",
  "{}, repeats {}": "{}，按 {} 重复",
  "{}, once": "{}，仅一次",
  "Last run": "上次运行",
  "None yet": "尚未运行",
  "{}, finished: {}": "{}，已完成：{}",
  "{}, did not finish: {}": "{}，未完成：{}",
  "Without asking": "无需询问",
  "Nothing. It asks before each change.": "无。每次改动前都会询问。",
  "Write {}": "写入 {}",
  "Post texts to {}": "向 {} 发送文字",
  "Send {} to {}": "把 {} 发送到 {}",
  "Allow {}?": "允许执行 {} 吗？",
  "Job {} is running…": "任务 {} 正在运行…",
  "Job {} is waiting…": "任务 {} 正在排队…",
  "Job {} needs your answer.": "任务 {} 在等你回答。",
};

/** The first of the reader's languages that the page has. */
const LANGUAGE = navigator.languages.find((tag) => /^(en|zh)\b/.test(tag)) ?? "en";
const IS_CHINESE = LANGUAGE.startsWith("zh");

function words(english, ...fillings) {
  const text = IS_CHINESE && Object.hasOwn(CHINESE, english) ? CHINESE[english] : english;
  return text.replaceAll("{}", () => fillings.shift());
}

/** This runs before anything is drawn, so it meets only what frame.html holds. */
function translateFrame() {
  document.documentElement.lang = IS_CHINESE ? "zh-Hans" : "en";
  for (const node of document.querySelectorAll("body :not(script, noscript)")) {
    if (node.textContent && node.children.length === 0) node.textContent = words(node.textContent.replace(/\s+/g, " "));
    for (const name of ["aria-label", "placeholder", "title"]) {
      if (node.hasAttribute(name)) node.setAttribute(name, words(node.getAttribute(name)));
    }
  }
}
translateFrame();
