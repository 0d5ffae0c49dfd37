#include "migration/survey.h"

#include "base/error.h"

void survey_clear(Survey *survey)
{
    g_slist_free_full(g_steal_pointer(&survey->obstacles), (GDestroyNotify)g_error_free);
    arena_release(&survey->arena);
}

void survey_add_obstacle(Survey *survey, GError *error)
{
    survey->obstacles = g_slist_append(survey->obstacles, error);
}

const SurveyedDirectory *survey_find_locked(const Survey *survey)
{
    FOR_EACH (directory, survey->directories)
        if (directory->is_locked)
            return directory;
    return NULL;
}

bool survey_refuse_format(char *what, GError **error)
{
    g_autofree char *owned = what;
    return fail(error, ERROR_CONFIG, CAUSE("%s, which is newer than any format that Odradek knows", owned),
                REMEDY("Keep this broker on the software that wrote it. If it is only damaged, restore it."));
}
