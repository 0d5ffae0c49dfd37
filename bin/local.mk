EXTRA_DIST += bin/quickstart bin/lib etc

# EXTRA_DIST would turn these links into copies, and a script knows what to do from the link that leads to it.
dist-hook:
	find $(srcdir)/bin -maxdepth 1 -type l -exec cp -P -t $(distdir)/bin {} +
	cp -P $(srcdir)/config $(distdir)
