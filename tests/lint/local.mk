EXTRA_DIST += .ci/run .clang-format .clang-tidy bin/run-tests pyproject.toml \
	tests/bench/.clang-tidy tests/conftest.py tests/e2e tests/lint tests/requirements.txt tests/rig
