"""The slide deck that both `lecture` and the site's Present show."""
