# Writes the files beside it. Run it in this folder, with sf, bit64 and tibble installed.
# The move2 object is put together by hand, from the attributes that move2 sets.
suppressMessages({library(sf); library(bit64); library(tibble)})
d <- data.frame(id=factor(c("Zoé","Zoé","bo",NA)), time=as.POSIXct("2024-03-13 15:05:09", tz="Europe/Berlin")+c(0,3600.5,NA,7200), lon=c(9.05,9.06,9.07,NA), lat=c(47.75,47.76,47.77,NA), n=c(3L,NA,5L,6L), ok=c(TRUE,NA,FALSE,TRUE), note=c("a",NA,"c","d"), day=as.Date("2024-03-13"), row=1:4)
saveRDS(as_tibble(d), "tibble.rds")
s <- st_transform(st_as_sf(d[1:3,], coords=c("lon","lat"), crs=4326), 32632)
saveRDS(s, "sf.rds", compress="xz")
m <- st_as_sf(d[1:3,c("time","lon","lat")], coords=c("lon","lat"), crs=4326)
st_geometry(m)[3] <- st_point()
m$key <- as.integer64(c("9007199254740993","9007199254740993","12")); m$speed <- units::set_units(1:3, m/s)
names(m)[1] <- "when"
attr(m,"time_column") <- "when"; attr(m,"track_id_column") <- "key"
attr(m,"track_data") <- tibble(key=as.integer64(c("12","9007199254740993")), individual_local_identifier=factor(c("bo","Zoé")), site=st_sfc(st_point(c(1,2)),st_point(c(1,2)),crs=4326))
class(m) <- c("move2", class(m)); saveRDS(m, "move2.rds")
ada <- d[1:2,2:4]; bo <- d[1:2,2:4]; bo$lon <- bo$lon+1; masses <- data.frame(animal="ada", kg=3); k <- 3
save(ada, bo, masses, k, file="workspace.rda", compress="bzip2", version=2)
saveRDS(1:2e9, "long_sequence.rds")
