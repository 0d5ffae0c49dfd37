EXTRA_DIST += .ci/run .clang-format .clang-tidy bin/run-tests pyproject.toml \
	tests/conftest.py tests/e2e tests/lint tests/requirements.txt tests/rig

# A whole folder brings along what has been built or run in it.
dist-hook: prune-tests
.PHONY: prune-tests
prune-tests:
	find $(distdir)/tests \( -name '*.o' -o -name .deps -o -name .dirstamp -o -name __pycache__ \) -prune -exec rm -rf {} +
