"""The forms that a user's clone can have. A machine calls each step as it builds its repository."""

import json
import shutil

RATES = "lib/rates.py"
_TABLE = ", ".join(f'"zone{number}": {number}' for number in range(700))


def _notebook(*lines):
    cell = {"cell_type": "code", "metadata": {}, "execution_count": 1, "outputs": [], "source": list(lines)}
    return json.dumps({"cells": [cell], "metadata": {}, "nbformat": 4, "nbformat_minor": 4}, indent=1)


class Full:
    """An ordinary clone. The other forms override its steps."""

    def __init__(self, project):
        self.project = project

    def base(self):
        """Further files for main."""
        return {}

    def change(self):
        """Further files for the branch."""
        return {}

    def before_the_branch(self):
        """Main is checked out, and the backlog has its item."""

    def before_the_first_review(self):
        """The branch is checked out."""

    def after_the_last_commit(self):
        """Returns further uncommitted files."""
        return {}


class WithHardFiles(Full):
    """The branch also changes the far end of a long line, and a notebook."""

    def base(self):
        return {
            "app/main.py": "NAME = 'shop'\n",
            RATES: f'RATES = {{{_TABLE}, "checked": True}}\n',
            "lib/prices.ipynb": _notebook('prices = {"tea": 3}\n', "print(prices)"),
        }

    def change(self):
        return {
            RATES: f'RATES = {{{_TABLE}, "checked": False}}\n',
            "lib/prices.ipynb": _notebook('prices = {"tea": 3}\n', 'print(prices["tea"])'),
        }


class Sparse(WithHardFiles):
    """The committed backlog, and some of the changed files, are not in the working tree."""

    def before_the_branch(self):
        self.project.git("add", ".harness/review-backlog")
        self.project.git("commit", "-q", "-m", "Keep the backlog")

    def before_the_first_review(self):
        self.project.git("sparse-checkout", "set", "--cone", "app")


class Partial(WithHardFiles):
    """Only the blobs of the checked-out commit are here. The rest come from a local remote on demand."""

    def after_the_last_commit(self):
        project = self.project
        mirror, fresh = project.folder / "mirror.git", project.folder / "fresh"
        project.git("clone", "-q", "--mirror", "--template=", ".", mirror)
        project.git("config", "uploadpack.allowFilter", "true", cwd=mirror)
        project.git("clone", "-q", "--filter=blob:none", "--template=", mirror.as_uri(), fresh)
        shutil.rmtree(project.root / ".git/objects")
        (fresh / ".git/objects").rename(project.root / ".git/objects")
        shutil.rmtree(fresh)
        for key, value in {
            "url": mirror.as_uri(),
            "promisor": "true",
            "partialCloneFilter": "blob:none",
        }.items():
            project.git("config", f"remote.mirror.{key}", value)
        return {}


class Submodule(WithHardFiles):
    """The branch moves a submodule on, and the submodule has an uncommitted edit."""

    def before_the_branch(self):
        project, source = self.project, self.project.folder / "taxes"
        project.git("init", "-q", "--template=", "--initial-branch=main", source)
        self._commit(source, "TAX = 7\n")
        project.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", source, "taxes")
        project.git("commit", "-q", "-m", "Add the taxes")

    def before_the_first_review(self):
        self._commit(self.project.root / "taxes", "TAX = 19\n")
        self.project.git("commit", "-q", "-m", "Raise the tax", "taxes")

    def after_the_last_commit(self):
        return {"taxes/tax.py": "TAX = 19\n# An edit of mine.\n"}

    def _commit(self, folder, text):
        (folder / "tax.py").write_text(text)
        self.project.git("add", "tax.py", cwd=folder)
        self.project.git("commit", "-q", "-m", "Set the tax", cwd=folder)


CHECKOUTS = {"full": Full, "sparse": Sparse, "partial": Partial, "submodule": Submodule}
