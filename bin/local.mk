EXTRA_DIST += bin config docs etc
