#include "http/chart.h"

enum { WIDTH = 1000, HEIGHT = 100, LEAST_TOP = 1000 };

typedef struct {
    int minutes;
    double top; /* bytes a second */
} Scale;

/* The next of 1, 2, 5, 10 and so on. */
static double round_up(double value, double least)
{
    double decade = least;
    while (value > 5 * decade)
        decade *= 10;
    return value <= decade ? decade : value <= 2 * decade ? 2 * decade : 5 * decade;
}

static Scale scale_for(ThroughputSeries series)
{
    double peak = 0, minutes = series.items[0].age_seconds / 60;
    FOR_EACH (point, series)
        peak = MAX(peak, MAX(point->in_per_second, point->out_per_second));
    return (Scale){minutes > 20 ? 60 : (int)round_up(minutes, 1), round_up(peak, LEAST_TOP)};
}

static void draw_line(Html *html, ThroughputSeries series, Scale scale, bool is_in)
{
    html_add(html, "<polyline class=%s points=\"", is_in ? "in" : "out");
    FOR_EACH (point, series)
        html_add(html, "%.1f,%.1f ", WIDTH * (1 - point->age_seconds / 60 / scale.minutes),
                 HEIGHT * (1 - (is_in ? point->in_per_second : point->out_per_second) / scale.top));
    html_add(html, "\"/>");
}

void chart_draw(Html *html, ThroughputSeries series)
{
    Scale scale = scale_for(series);
    const Throughput *now = &series.items[series.count - 1];
    html_add(html, "<p class=legend><span class=in>From producers %s/s</span> <span class=out>To consumers %s/s</span>",
             html_size(html, now->in_per_second), html_size(html, now->out_per_second));
    html_add(html, "<div class=chart><div class=y><span>%s/s</span><span>%s/s</span><span>0</span></div>",
             html_size(html, scale.top), html_size(html, scale.top / 2));
    html_add(html,
             "<svg viewBox=\"0 0 %d %d\" preserveAspectRatio=none role=img aria-label=\"Throughput over time\">"
             "<path d=\"M0 0H%dM0 %dH%dM0 %dH%d\"/>",
             WIDTH, HEIGHT, WIDTH, HEIGHT / 2, WIDTH, HEIGHT, WIDTH);
    draw_line(html, series, scale, false);
    draw_line(html, series, scale, true);
    html_add(html, "</svg><div class=x><span>%d min ago</span><span>now</span></div></div>", scale.minutes);
}
