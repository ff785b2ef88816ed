"""Random, harmless shell edits over a few names, so that they collide often."""

import shlex

NAMES = ["a", "b c", 'q"é', "d", "d/e", "d/f", "d/f/g"]
CONTENTS = ["", r"one\n", r"one\r\ntwo\r\n", "no newline", r"\xff\x00binary", r"one\nthree\n", r"caf\xe9\n"]


def random_edit(random):
    name = random.choice(NAMES)
    path = shlex.quote(name)
    # A link or a file on the way is replaced by a folder first, so nothing is ever reached through a link.
    parents = ["/".join(name.split("/")[:depth]) for depth in range(1, name.count("/") + 1)]
    way = "".join(f"[ -d {each} -a ! -L {each} ] || {{ rm -f {each}; mkdir {each}; }}; " for each in parents)
    write = f"rm -rf {path}; printf '{random.choice(CONTENTS)}' > {path}"
    return way + random.choice(
        [
            write,
            write,
            f"{write}; chmod 755 {path}",
            f"rm -rf {path}",
            f"rm -rf {path}; mkdir {path}",
            f"rm -rf {path}; ln -s {random.choice(['a', 'nowhere'])} {path}",
            f"if [ -f {path} -a ! -L {path} ]; then echo more >> {path}; fi",
        ]
    )
