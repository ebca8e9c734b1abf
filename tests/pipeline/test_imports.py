import ast
from graphlib import TopologicalSorter

from flexfit.locations import PACKAGE


def test_imports_between_sub_packages_run_one_way():
    needs = {}
    for path in PACKAGE.glob("*/*.py"):
        modules = [
            node.module
            for node in ast.walk(ast.parse(path.read_text()))
            if isinstance(node, ast.ImportFrom)
        ]
        used = {module.split(".")[1] for module in modules if module.startswith("flexfit.")}
        needs.setdefault(path.parent.name, set()).update(used - {path.parent.name})
    order = list(TopologicalSorter(needs).static_order())
    assert order.index("data") < order.index("study") < order.index("pipeline")
