task: |
  Add due dates to the todo tool:
  - `add TITLE --due 2030-01-31` saves the date. An invalid date is a usage error (exit status 2) and saves nothing.
  - `list` shows such items as `2. TITLE (due 2030-01-31)`. Items without a date look as they do now.
  - `list --due-by DATE` shows only items due on or before DATE, earliest first (ties by number), keeping their numbers.
  Existing todo files must keep working.
files:
  store.py: |
    import json
    from dataclasses import asdict, dataclass
    from pathlib import Path


    @dataclass
    class Item:
        number: int
        title: str


    def load(path):
        if not Path(path).exists():
            return []
        return [Item(row["number"], row["title"]) for row in json.loads(Path(path).read_text())]


    def save(path, items):
        Path(path).write_text(json.dumps([asdict(item) for item in items]))
  todo.py: |
    import argparse

    import store


    def main():
        parser = argparse.ArgumentParser()
        parser.add_argument("--file", default="todo.json")
        commands = parser.add_subparsers(dest="command", required=True)
        add = commands.add_parser("add")
        add.add_argument("title")
        commands.add_parser("list")
        args = parser.parse_args()

        items = store.load(args.file)
        if args.command == "add":
            items.append(store.Item(len(items) + 1, args.title))
            store.save(args.file, items)
        else:
            for item in items:
                print(f"{item.number}. {item.title}")


    if __name__ == "__main__":
        main()
check: python3 -B -m unittest -q hidden_test
tests:
  hidden_test.py: |
    import subprocess
    import sys
    import tempfile
    import unittest
    from pathlib import Path


    class TodoTest(unittest.TestCase):
        def todo(self, *args, status=0):
            command = [sys.executable, "-B", "todo.py", "--file", self.path, *args]
            result = subprocess.run(command, capture_output=True, text=True)
            self.assertEqual(result.returncode, status, result.stderr)
            return result.stdout.splitlines()

        def test_due_dates(self):
            self.path = Path(self.enterContext(tempfile.TemporaryDirectory()), "todo.json")
            self.path.write_text('[{"number": 1, "title": "sweep"}]')
            self.todo("add", "tax", "--due", "2030-03-01")
            self.todo("add", "rent", "--due", "2030-01-31")
            self.todo("add", "paint", "--due", "2030-03-02")
            self.todo("add", "never", "--due", "2030-02-30", status=2)
            tax, rent = "2. tax (due 2030-03-01)", "3. rent (due 2030-01-31)"
            self.assertEqual(self.todo("list", "--due-by", "2030-03-01"), [rent, tax])
            self.assertEqual(self.todo("list"), ["1. sweep", tax, rent, "4. paint (due 2030-03-02)"])
solution:
  store.py: |
    import json
    from dataclasses import asdict, dataclass
    from pathlib import Path


    @dataclass
    class Item:
        number: int
        title: str
        due: str | None = None


    def load(path):
        if not Path(path).exists():
            return []
        return [Item(**row) for row in json.loads(Path(path).read_text())]


    def save(path, items):
        Path(path).write_text(json.dumps([asdict(item) for item in items]))
  todo.py: |
    import argparse
    from datetime import date

    import store


    def iso_date(text):
        return date.fromisoformat(text).isoformat()


    def main():
        parser = argparse.ArgumentParser()
        parser.add_argument("--file", default="todo.json")
        commands = parser.add_subparsers(dest="command", required=True)
        add = commands.add_parser("add")
        add.add_argument("title")
        add.add_argument("--due", type=iso_date)
        commands.add_parser("list").add_argument("--due-by", type=iso_date)
        args = parser.parse_args()

        items = store.load(args.file)
        if args.command == "add":
            items.append(store.Item(len(items) + 1, args.title, args.due))
            store.save(args.file, items)
        else:
            if args.due_by:
                items = [item for item in items if item.due and item.due <= args.due_by]
                items.sort(key=lambda item: (item.due, item.number))
            for item in items:
                print(f"{item.number}. {item.title}" + (f" (due {item.due})" if item.due else ""))


    if __name__ == "__main__":
        main()
