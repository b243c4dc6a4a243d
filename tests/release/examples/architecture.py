from pathlib import Path

import context_rot

print(context_rot.plan("context-rot.yml").first_look.usd)
report = context_rot.check("context-rot.yml", base="main")
context_rot.write_reports(report, Path("reports"))
raise SystemExit(report.exit_code())
