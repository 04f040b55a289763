# For `spack python`: concretizes the spec or environment named on each line of a file, and
# prints one JSON object for each: the packages chosen and what their recipes pass to configure.
import json
import os
import sys

import spack.concretize
import spack.environment
import spack.spec


def describe(root):
    packages = {}
    for node in root.traverse():
        package = {"spec": node.format("{name}{@version}{variants}"), "external": node.external_path or ""}
        package["cflags"] = " ".join(node.compiler_flags["cflags"])
        if node.name in ("openmpi", "ucx", "libfabric") and not node.external:
            package["args"] = node.package.configure_args()
        packages[node.name] = package
    return {"packages": packages}


def solve(request):
    if not os.path.isdir(request):
        return describe(spack.concretize.concretize_one(spack.spec.Spec(request)))
    with spack.environment.Environment(request) as environment:
        environment.concretize()
        return describe(environment.concrete_roots()[0])


for line in open(sys.argv[1]):
    try:
        result = solve(line.strip())
    except Exception as error:
        result = {"error": repr(error) + str(error)}
    print(json.dumps(result), flush=True)
